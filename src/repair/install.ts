import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export function installRepair(_pi: ExtensionAPI, _matches: (model: { provider: string; id: string }) => boolean): void {}
