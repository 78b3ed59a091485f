import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A quota gateway with one weekly window. Set `used` to change its reading; `pool` is its part of the config. */
export async function startGateway(used, managedModel = "acme/worker:max") {
	const server = createServer((_request, response) => {
		gateway.requests++;
		const windows = [{ name: "Weekly", used: gateway.used }];
		response.end(
			JSON.stringify({ object: "list", data: [{ provider: "acme", readAt: new Date().toISOString(), windows }] }),
		);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => void server.close());
	const endpoint = `http://127.0.0.1:${server.address().port}/v1/quota`;
	const pool = {
		endpoint,
		managedModels: [managedModel],
		fallbackModel: "acme/spare:high",
		plan: { windows: ["Weekly"] },
	};
	const gateway = { used, requests: 0, pool };
	return gateway;
}
