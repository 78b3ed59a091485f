import { Type } from "typebox";

/** The least that any delegation could do: a tool that sends the children's requests, with no session around them. */
export default function floor(pi) {
	pi.registerTool({
		name: "send",
		description: "Sends requests",
		parameters: Type.Object({ count: Type.Number() }),
		async execute(_id, { count }, _signal, _onUpdate, { modelRegistry }) {
			const context = { messages: [{ role: "user", content: "task", timestamp: 0 }] };
			const send = () => modelRegistry.streamSimple(modelRegistry.find("acme", "worker"), context).result();
			await Promise.all(Array.from({ length: count }, send));
			return { content: [] };
		},
	});
}
