import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "@/styles/theme.css";
import "@/styles/base.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { queryClient } from "@/api/queryClient";
import { appUrl } from "@/api/urls";
import { App } from "@/shell/App";

const home = appUrl("");
// The server's <base> is relative to the first page, and would be wrong once the address changes.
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
