/** The types of a route's parts, read from the OpenAPI document. */

import type { paths } from "./schema.js";

type Method = "get" | "post" | "put" | "patch" | "delete";
type Json<T> = T extends { content: { "application/json": infer Value } } ? Value : never;
type Part<T, Name extends string> = Name extends keyof T ? NonNullable<T[Name]> : never;
type Success<Responses> = Responses[keyof Responses & (200 | 201 | 202)];

export type Body<P extends keyof paths, M extends Method = "post"> = Json<Part<paths[P][M], "requestBody">>;
export type Reply<P extends keyof paths, M extends Method = "post"> = Json<Success<Part<paths[P][M], "responses">>>;
export type Query<P extends keyof paths, M extends Method = "get"> = Part<Part<paths[P][M], "parameters">, "query">;

/** One item of the list at that path. */
export type Item<P extends keyof paths> =
  Reply<P, "get"> extends { items: (infer One)[]; next_cursor: unknown } ? One : never;
export type ListPath = {
  [P in keyof paths]: [Reply<P, "get">] extends [never] ? never : [Item<P>] extends [never] ? never : P;
}[keyof paths];
export type ListParameters<P extends ListPath> = Pick<
  Part<paths[P]["get"], "parameters">,
  ("path" | "query") & keyof Part<paths[P]["get"], "parameters">
>;
