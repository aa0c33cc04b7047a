/// Writes builder methods, each for the field of its name, or of that name within `in field`.
///
/// `value` takes the type itself, `into` anything that converts, `list` items that replace the
/// field's, and `extend` items that join them.
#[doc(hidden)] // Not API: it serves longrein's own crates.
#[macro_export]
macro_rules! setters {
    (in $within:ident; $($(#[$meta:meta])* $name:ident($how:ident $ty:ty);)+) => {
        $($crate::setters!(@$how $(#[$meta])* $name: $ty => $within.$name);)+
    };
    ($($(#[$meta:meta])* $name:ident($how:ident $ty:ty);)+) => {
        $($crate::setters!(@$how $(#[$meta])* $name: $ty => $name);)+
    };
    (@value $(#[$meta:meta])* $name:ident: $ty:ty => $($field:ident).+) => {
        $(#[$meta])*
        #[must_use]
        pub fn $name(mut self, $name: $ty) -> Self {
            self.$($field).+ = $name.into();
            self
        }
    };
    (@into $(#[$meta:meta])* $name:ident: $ty:ty => $($field:ident).+) => {
        $(#[$meta])*
        #[must_use]
        pub fn $name(mut self, $name: impl Into<$ty>) -> Self {
            self.$($field).+ = Into::<$ty>::into($name).into();
            self
        }
    };
    (@list $(#[$meta:meta])* $name:ident: $ty:ty => $($field:ident).+) => {
        $(#[$meta])*
        #[must_use]
        pub fn $name(mut self, $name: impl IntoIterator<Item: Into<$ty>>) -> Self {
            self.$($field).+ = $name.into_iter().map(Into::into).collect::<Vec<$ty>>().into();
            self
        }
    };
    (@extend $(#[$meta:meta])* $name:ident: $ty:ty => $($field:ident).+) => {
        $(#[$meta])*
        #[must_use]
        pub fn $name(mut self, $name: impl IntoIterator<Item: Into<$ty>>) -> Self {
            self.$($field).+.extend($name.into_iter().map(Into::into));
            self
        }
    };
}
