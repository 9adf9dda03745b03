//! An OpenCL client driver for millrace cards.
