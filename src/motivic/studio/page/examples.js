import { call } from "./api.js";

export const examples = await call("examples");
