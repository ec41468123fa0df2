//! Launch plans.
