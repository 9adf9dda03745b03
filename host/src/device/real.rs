//! The number types that kernel blocks come in.

/// `f32` or `f64`.
pub trait Real: Copy + Default + Into<f64> + Send + Sync + 'static {
    /// The largest relative error of one rounding.
    const ROUNDOFF: f64;
}

impl Real for f32 {
    const ROUNDOFF: f64 = f32::EPSILON as f64 / 2.0;
}

impl Real for f64 {
    const ROUNDOFF: f64 = f64::EPSILON / 2.0;
}
