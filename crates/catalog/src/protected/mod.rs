//! Protected origins and allow-lists.
