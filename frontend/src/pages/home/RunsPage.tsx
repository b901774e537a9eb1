import { useQuery } from "@tanstack/react-query";
import { ImportButton } from "@/features/import-export/ImportButton";
import { featuredRunQuery } from "@/shared/api/runs";
import { useCanControl } from "@/shared/api/system";
import { Empty, Pending } from "@/shared/ui/Notice";
import { ActiveRuns } from "./ActiveRuns";
import { FeaturedRun } from "./FeaturedRun";
import { QuickStart } from "./QuickStart";
import styles from "./Runs.module.css";
import { RunTable } from "./RunTable";
import { SystemStatus } from "./SystemStatus";

/** Someone with this many runs no longer needs to be shown where to start. */
const QUICK_START_BELOW = 5;

function Welcome() {
  return (
    <div className={`stack ${styles.welcome}`}>
      <h1>Train an agent, and watch it learn</h1>
      <p className="muted">
        Pick an environment. You will see the agent play, what it thinks of each action, and its score rising.
      </p>
      <QuickStart large />
      <div className="row">
        <span className="muted">Or bring an agent that you have trained elsewhere.</span> <ImportButton />
      </div>
      <p className="muted">
        A loop of your own needs one line: <code>env = qscope.watch(env, q_network).env</code>
      </p>
    </div>
  );
}

export function RunsPage() {
  const canControl = useCanControl();
  const { data, error } = useQuery(featuredRunQuery);
  if (!data) return <Pending error={error} />;
  const { run: newest, total } = data;
  return (
    <>
      <title>Runs · qscope</title>
      <SystemStatus />
      {newest ? (
        <>
          <FeaturedRun key={newest.id} id={newest.id} />
          {canControl && total < QUICK_START_BELOW && <QuickStart />}
          <ActiveRuns except={newest.id} />
          <RunTable />
        </>
      ) : canControl ? (
        <Welcome />
      ) : (
        <Empty>There are no runs yet. The first will appear here when it starts.</Empty>
      )}
    </>
  );
}
