// Compiled and never run: the compiler must refuse each marked line.
import { Memoryhub } from "memoryhub-client";

const hub = new Memoryhub();
const score: number = (await hub.recall("bikes", { user_id: "a", top_k: 3 })).items[0].score;
for await (const key of hub.items("/v1/keys", {})) key.scopes.includes("read");
await hub.api.POST("/v1/tenants", { body: { slug: "initech" } });
// @ts-expect-error
await hub.remember("x", { userId: "a" });
// @ts-expect-error
(await hub.get("id")).nothing;
// @ts-expect-error
hub.items("/v1/context", {});
// @ts-expect-error
hub.items("/v1/memories/{memory_id}/versions", {});
