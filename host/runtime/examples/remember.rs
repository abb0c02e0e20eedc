use memorandum_runtime::{Limits, RecallRequest, Runtime, Setup, Store, StoreRequest};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The first run downloads the model and compiles the component. Later ones take milliseconds.
    let runtime = Runtime::load(&Setup::default(), Limits::default())?;

    let folder = tempfile::tempdir()?;
    let store = Store::sqlite(folder.path().join("memories.db"), None)?;

    // A sandbox that can reach one namespace's storage, and nothing else.
    let mut memory = runtime.sandbox(store.namespace("agent-7")?);
    memory.store(&StoreRequest {
        key: Some("diet".into()),
        ..StoreRequest::new("I never eat meat")
    })?;
    memory.store(&StoreRequest::new("The staging cluster runs in Frankfurt"))?;

    for hit in memory.recall(&RecallRequest::new("dietary restrictions"))?.results {
        println!("{:.2} {}", hit.similarity, hit.memory.text);
    }
    Ok(())
}
