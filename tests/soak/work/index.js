// Each kind of work is one episode: it is given a store as 1.0.0 wrote it, has commands killed, and throws at a fault.
import { addingAModel } from "./adding-a-model.js";
import { capturing } from "./capturing.js";
import { forgetting } from "./forgetting.js";
import { migrating } from "./migrating.js";
import { storing } from "./storing.js";
import { syncing } from "./syncing.js";

export const WORK = { storing, forgetting, migrating, capturing, syncing, "adding-a-model": addingAModel };
