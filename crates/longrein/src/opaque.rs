use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

/// A shared closure, which lets the struct that holds it derive `Clone` and `Debug`.
pub(crate) struct Opaque<F: ?Sized>(pub(crate) Arc<F>);

impl<F: ?Sized> Clone for Opaque<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> Deref for Opaque<F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.0
    }
}

impl<F: ?Sized> fmt::Debug for Opaque<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<closure>")
    }
}
