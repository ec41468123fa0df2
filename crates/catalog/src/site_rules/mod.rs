//! Advice for tools that read and click pages.
