// Plays storage steps on the browser's own file system.
import { FileStorage } from "../../../host/js/src/browser/file-storage.js";
import { SharedFile } from "../../../host/js/src/browser/shared-file.js";
import { play } from "./storage-steps.js";

onmessage = async ({ data: steps }) => {
  const name = crypto.randomUUID();
  const connect = () => {
    const [file, storage] = [new SharedFile(name), new FileStorage()];
    return (action) =>
      file.use((handle) => {
        storage.attach(handle);
        return action(storage);
      });
  };
  const search = (text) =>
    new SharedFile(name).use((handle) => {
      const bytes = new Uint8Array(handle.getSize());
      handle.read(bytes, { at: 0 });
      return new TextDecoder("latin1").decode(bytes).includes(text);
    });
  postMessage(await play(steps, { connect, search }).catch(String));
};
