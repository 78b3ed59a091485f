import { createHash } from "node:crypto";

const PERSONA_HASH = "5fab6e32f283d71510531ce850df2690b8fb77437d36bfabbe8c4ac862f19df9";

/** Of the `tools` array in a request captured from DeepSeek Harness 0.1.0-rc.8. */
export const TOOLS_HASH = "2a82a12e38a9dc949c68167dd6c3eb71fe0e69dea30012f9eef6047397fe0760";

export function sha256(text) {
	return createHash("sha256").update(text).digest("hex");
}

export function isMinimal(request) {
	return sha256(request.system) === PERSONA_HASH && request.tools.join() === "bash,str_replace_editor";
}
