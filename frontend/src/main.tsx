import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "@/shared/styles/theme.css";
import "@/shared/styles/base.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queryClient } from "@/app/queryClient";
import { appUrl } from "@/shared/api/urls";
import { App } from "@/app/App";

const home = appUrl("");
// The server's <base> is relative to the first page, and would be wrong once the URL changes.
document.querySelector("base")?.setAttribute("href", home.href);

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Router base={home.pathname.replace(/\/$/, "")}>
        <App />
      </Router>
    </QueryClientProvider>
  </StrictMode>,
);
