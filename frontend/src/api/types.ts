import type { Readable } from "openapi-typescript-helpers";
import type { components, paths } from "./schema";

// The same view of the schemas that the client gives its answers.
type Schemas = Readable<components["schemas"]>;

export type Checkpoint = Schemas["Checkpoint"];
export type Environment = Schemas["Environment"];
export type Evaluation = Schemas["Evaluation"];
export type FrameHeader = Schemas["FrameHeader"];
export type LogEntry = Schemas["LogEntry"];
export type Metric = Schemas["Metric"];
export type Preview = Schemas["Preview"];
export type Run = Schemas["Run"];
export type Series = Schemas["Series"];
export type ServerMessage = Schemas["ServerMessage"];
export type StatusMessage = Schemas["StatusMessage"];
export type ViewerMessage = Schemas["ViewerMessage"];

export type Status = Run["status"];
export type RunConfig = Run["config"];
export type RunFilter = NonNullable<paths["/api/runs"]["get"]["parameters"]["query"]>;

/** Part of a run config, as a person asks for it. The server checks it. */
export type ConfigRequest = Record<string, unknown>;
