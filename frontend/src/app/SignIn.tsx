import { useState } from "react";
import { hasStatus } from "@/shared/api/errors";
import { useSignIn } from "@/shared/api/system";
import { useUrlState } from "@/shared/lib/useUrlState";
import { Button } from "@/shared/ui/Button";
import { FormField } from "@/shared/ui/FormField";
import { Notice } from "@/shared/ui/Notice";
import styles from "./App.module.css";
import logo from "./logo.svg";

/** `wasSignedIn` when the server stopped accepting a token while the page was open. */
export function SignIn({ wasSignedIn }: { wasSignedIn: boolean }) {
  const [{ link }, update] = useUrlState({ link: "" });
  const [token, setToken] = useState("");
  const signIn = useSignIn();
  return (
    <main className={styles.signIn}>
      <form
        className="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          update({ link: "" });
          signIn.mutate(token);
        }}
      >
        <h1 className={styles.brand}>
          <img src={logo} alt="" />
          Sign in to qscope
        </h1>
        {(wasSignedIn || link === "refused") && signIn.isIdle && (
          <Notice tone="warning">
            Your link has been revoked, or is not for this server. Ask for a new one.
          </Notice>
        )}
        <p className="muted">
          Open the link that you were given, or the one that <code>qscope serve</code> printed. You can also
          paste it here.
        </p>
        {/* Password managers file the token under a user name. */}
        <input hidden readOnly autoComplete="username" value="qscope" />
        <FormField label="Link or token">
          <input
            type="password"
            autoComplete="current-password"
            required
            autoFocus
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </FormField>
        {signIn.error && (
          <Notice tone="bad">
            {hasStatus(signIn.error, 401)
              ? "That is not this server's token, or its link has been revoked."
              : signIn.error.message}
          </Notice>
        )}
        <Button type="submit" tone="primary" disabled={signIn.isPending}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
