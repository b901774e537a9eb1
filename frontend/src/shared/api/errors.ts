export interface Problem {
  /** A dotted path, such as "optimizer.lr". Empty when no field is at fault. */
  field: string;
  cause: string;
}

export const describeProblem = ({ field, cause }: Problem) => (field ? `${field}: ${cause}` : cause);

export class ApiError extends Error {
  readonly status: number;
  readonly problems: Problem[];

  constructor(status: number, body: unknown) {
    const detail = (body as { detail?: string | { loc: unknown[]; msg: string }[] } | undefined)?.detail;
    const problems = Array.isArray(detail)
      ? detail.map(({ loc, msg }) => ({ field: loc.slice(1).join("."), cause: msg }))
      : [{ field: "", cause: detail ?? `The server answered ${status}.` }];
    super(problems.map(describeProblem).join("; "));
    this.status = status;
    this.problems = problems;
  }
}

export const hasStatus = (error: unknown, status: number) =>
  error instanceof ApiError && error.status === status;

export function problemsOf(error: Error | null): Problem[] {
  if (!error) return [];
  return error instanceof ApiError ? error.problems : [{ field: "", cause: error.message }];
}
