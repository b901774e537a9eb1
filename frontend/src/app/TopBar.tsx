import { useQuery } from "@tanstack/react-query";
import { Eye, Moon, Plus, Sun, Users } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { systemQuery } from "@/shared/api/system";
import { appUrl } from "@/shared/api/urls";
import { toggleTheme, useTheme } from "@/shared/lib/theme";
import { Badge } from "@/shared/ui/Badge";
import { buttonClass, IconButton } from "@/shared/ui/Button";
import styles from "./App.module.css";
import { AudienceDialog } from "./AudienceDialog";
import logo from "./logo.svg";

const PAGES = { Runs: "/", Experiments: "/experiments", Lessons: "/lessons" };

export function TopBar() {
  const [path] = useLocation();
  const [sharing, setSharing] = useState(false);
  const dark = useTheme() === "dark";
  const { data: role } = useQuery({
    ...systemQuery,
    select: ({ read_only }) => (read_only ? "audience" : "owner"),
  });
  return (
    <header className={styles.bar}>
      <Link href="/" className={styles.brand}>
        <img src={logo} alt="" />
        qscope
      </Link>
      <nav aria-label="Main">
        {Object.entries(PAGES).map(([label, href]) => (
          <Link
            key={href}
            href={href}
            className={buttonClass("quiet")}
            aria-current={`/${path.split("/")[1]}` === href ? "page" : undefined}
          >
            {label}
          </Link>
        ))}
        <a href={appUrl("api/docs").href} className={buttonClass("quiet")}>
          API
        </a>
      </nav>
      {role === "audience" && (
        <Badge>
          <Eye /> Watching only
        </Badge>
      )}
      <IconButton
        icon={dark ? Sun : Moon}
        label={dark ? "Light theme" : "Dark theme"}
        onClick={toggleTheme}
      />
      {role === "owner" && (
        <>
          <IconButton icon={Users} label="Audience link" onClick={() => setSharing(true)} />
          <Link href="/new" className={buttonClass("primary")}>
            <Plus /> New run
          </Link>
        </>
      )}
      {sharing && <AudienceDialog onClose={() => setSharing(false)} />}
    </header>
  );
}
