//! The engine's rules, one module a property, against the in-memory host of [`world`].

mod corrections;
mod damage;
mod faults;
mod forgetting;
mod graph;
mod histories;
mod limits;
mod listing;
mod model;
mod recall;
mod scaling;
mod scopes;
mod secrets;
mod storing;
mod time;
mod transfer;
mod world;
