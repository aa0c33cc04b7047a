//! Values with their SQL types, which a statement that is not prepared has to be told.

use tokio_postgres::types::{ToSql, Type};

pub(super) trait Parameter: Sync {
    fn typed(&self) -> (&(dyn ToSql + Sync), Type);
}

macro_rules! parameters {
    ($($rust:ty => $sql:ident,)+) => {$(
        impl Parameter for $rust {
            fn typed(&self) -> (&(dyn ToSql + Sync), Type) {
                (self, Type::$sql)
            }
        }
    )+};
}

parameters! {
    f64 => FLOAT8,
    i64 => INT8,
    Option<i64> => INT8,
    &str => TEXT,
    Option<&str> => TEXT,
    Option<String> => TEXT,
    Vec<&str> => TEXT_ARRAY,
}
