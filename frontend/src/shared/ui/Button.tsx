import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import styles from "./Button.module.css";

type Tone = "plain" | "primary" | "danger" | "quiet";

/** For links that look like buttons. */
export const buttonClass = (tone: Tone = "plain") => `${styles.button} ${styles[tone]}`;
export const iconButtonClass = `${buttonClass("quiet")} ${styles.icon}`;

type ButtonProps = ComponentProps<"button"> & { tone?: Tone; icon?: LucideIcon };

export function Button({ tone, icon: Icon, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={buttonClass(tone)} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" className={iconButtonClass} aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

type ToggleProps = ComponentProps<"button"> & { icon: LucideIcon; on: boolean };

export function Toggle({ icon: Icon, on, children, ...rest }: ToggleProps) {
  return (
    <button type="button" className={`${buttonClass("quiet")} ${styles.toggle}`} aria-pressed={on} {...rest}>
      <Icon />
      {children}
    </button>
  );
}
