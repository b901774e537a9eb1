import type { Readable } from "openapi-typescript-helpers";
import type { components, paths } from "./schema";

// The schemas as openapi-fetch types them in responses.
type Schemas = Readable<components["schemas"]>;

export type AcrossGames = Schemas["AcrossGames"];
export type Backprop = Schemas["Backprop"];
export type Checkpoint = Schemas["Checkpoint"];
export type Curve = Schemas["Curve"];
export type DistributionStep = Schemas["DistributionStep"];
export type Environment = Schemas["Environment"];
export type Estimate = Schemas["Estimate"];
export type Evaluation = Schemas["Evaluation"];
export type ExperimentHeading = Schemas["ExperimentHeading"];
export type Finding = Schemas["Diagnosis"]["findings"][number];
export type FlatPass = Schemas["FlatPass"];
export type FrameHeader = Schemas["FrameHeader"];
export type Histogram = Schemas["Histogram"];
export type ImagePass = Schemas["ImagePass"];
export type Judgement = Schemas["Judgement"];
export type Layer = Schemas["Layer"];
export type LayerActivity = Schemas["LayerActivity"];
export type LayerPass = Schemas["LayerPass"];
export type Lesson = Schemas["Lesson"];
export type LogEntry = Schemas["LogEntry"];
export type Member = Schemas["Member"];
export type Metric = Schemas["Metric"];
export type NetworkInput = Schemas["NetworkInput"];
export type Pair = Schemas["Pair"];
export type Preview = Schemas["Preview"];
export type RegisteredPart = Schemas["RegisteredPart"];
export type Replay = Schemas["Replay"];
export type Run = Schemas["Run"];
export type Saliency = Schemas["Saliency"];
export type Sample = Schemas["Sample"];
export type SearchSummary = Schemas["SearchSummary"];
export type Series = Schemas["Series"];
export type ServerMessage = Schemas["ServerMessage"];
export type Sheet = Schemas["Sheet"];
export type StateView = Schemas["StateView"];
export type Summary = Schemas["Summary"];
export type Sweep = Schemas["Sweep"];
export type EpisodeTrace = Schemas["Trace"];
export type Transition = Schemas["Transition"];
export type TrialSummary = Schemas["TrialSummary"];
export type Update = Schemas["Update"];
export type ValueMap = Schemas["ValueMap"];
export type VariantSummary = Schemas["VariantSummary"];
export type ViewerMessage = Schemas["ViewerMessage"];
export type WeightChange = Schemas["WeightChange"];
export type WeightStep = Schemas["WeightStep"];

/** One setting's part of a search's space: a range, or a list of values. */
export type Dimension = SearchSummary["space"][string];
export type Extra = Schemas["ShowRequest"]["extras"][number];
/** The checkpoint, or the live step, that a view's numbers come from. */
export type Origin = Schemas["Source"];
export type Status = Run["status"];
export type RunConfig = Run["config"];
export type EpisodeFilter = paths["/api/runs/{run_id}/episodes"]["get"]["parameters"]["query"];
export type RunFilter = NonNullable<paths["/api/runs"]["get"]["parameters"]["query"]>;

/** A partial run config, which the server validates and completes. */
export type ConfigRequest = Record<string, unknown>;
