"""Reference vectors of the f32 model, against which the guest's embedder is tested."""
