// Tells a router, such as tiller/auto, from a model that answers. Pi exports no test for it.

/** The `api` that Pi gives to virtual models. */
const VIRTUAL_API = "pi-virtual";

export function isVirtual({ api }: { api: string }): boolean {
	return api === VIRTUAL_API;
}
