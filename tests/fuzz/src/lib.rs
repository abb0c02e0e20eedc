//! The targets share the in-memory host of the engine's tests, where their finds are kept too.

#[path = "../../../guest/engine/tests/engine/world/mod.rs"]
pub mod world;
