import { useQuery } from "@tanstack/react-query";
import { audienceQuery, useChangeAudience } from "@/shared/api/system";
import { appUrl } from "@/shared/api/urls";
import { Button } from "@/shared/ui/Button";
import { Dialog } from "@/shared/ui/Dialog";
import { Notice, Pending } from "@/shared/ui/Notice";
import { Snippet } from "@/shared/ui/Snippet";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export function AudienceDialog({ onClose }: { onClose: () => void }) {
  const { data: link, error } = useQuery(audienceQuery);
  const change = useChangeAudience();
  return (
    <Dialog title="Audience link" onClose={onClose}>
      <div className="stack">
        <p className="muted">
          Anyone with this link can watch every run. They cannot change anything, and do not see notes, logs,
          errors, weights or the values of environment arguments.
        </p>
        {!link && <Pending error={error} />}
        {link?.token && <Snippet label="Link" text={appUrl("", { token: link.token }).href} />}
        {link?.token && LOOPBACK.includes(location.hostname) && (
          <Notice tone="info">
            This address works only on this computer. For other devices, serve with <code>--host</code> and
            open the dashboard at that address.
          </Notice>
        )}
        {link && (
          <Button
            tone={link.token ? "danger" : "primary"}
            onClick={() => !change.isPending && change.mutate(link.token ? "revoke" : "make")}
          >
            {link.token ? "Revoke the link" : "Make a link"}
          </Button>
        )}
      </div>
    </Dialog>
  );
}
