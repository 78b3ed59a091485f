import type { ModelRef } from "./model-ref.ts";
import type { QuotaPool } from "./quota.ts";

export const ROLES = ["plan", "routine", "complex", "docs", "vision"] as const;

export type Role = (typeof ROLES)[number];

/** Every role's models in fallback order, with the defaults filled in. */
export type Roles = Record<Role, ModelRef[]>;

export interface RoutingConfig {
	roles?: Roles;
	pools: QuotaPool[];
	projectAgents: "ask" | "allow";
}
