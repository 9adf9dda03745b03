//! Kernel SVMs and mutual information on CPUs and FPGA pipelines.
