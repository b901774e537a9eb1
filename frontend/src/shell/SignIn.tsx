import { useState } from "react";
import { hasStatus } from "@/api/errors";
import { useSignIn } from "@/api/system";
import { Button } from "@/ui/Button";
import { Labelled } from "@/ui/Labelled";
import { Notice } from "@/ui/Notice";
import styles from "./App.module.css";
import logo from "./logo.svg";

export function SignIn() {
  const [token, setToken] = useState("");
  const signIn = useSignIn();
  return (
    <main className={styles.signIn}>
      <form
        className="card padded stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate(token.trim());
        }}
      >
        <h1 className={styles.brand}>
          <img src={logo} alt="" />
          Sign in to qscope
        </h1>
        <p className="muted">
          Open the link that <code>qscope serve</code> printed, or paste its token here.
        </p>
        {/* Password managers file the token under a user name. */}
        <input hidden readOnly autoComplete="username" value="qscope" />
        <Labelled label="Token">
          <input
            type="password"
            autoComplete="current-password"
            required
            autoFocus
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </Labelled>
        {signIn.error && (
          <Notice tone="bad">
            {hasStatus(signIn.error, 401) ? "That is not this server's token." : signIn.error.message}
          </Notice>
        )}
        <Button type="submit" tone="primary" disabled={signIn.isPending}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
