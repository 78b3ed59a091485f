// The shell parser is slow to load, and a child's first request does not need it.
import { lazy } from "../../lazy.ts";

export const loadEffects = lazy(() => import("./effects.ts"));
