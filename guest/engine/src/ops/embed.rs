use super::Reply;
use crate::engine::Engine;
use crate::fault::Fault;
use crate::input;

impl Engine {
    pub fn embed(&self, text: &str) -> Reply<Vec<Vec<f32>>> {
        Ok(self.host.model.embed(input::text(text)?, &|_| false).map_err(Fault::internal)?)
    }
}
