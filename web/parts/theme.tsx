import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const KEY = "cohort-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** Switches between the system's theme and the other one. */
export function ThemeButton(): JSX.Element {
  const [chosen, setChosen] = useState(localStorage.getItem(KEY));
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
    if (chosen) localStorage.setItem(KEY, chosen);
    else localStorage.removeItem(KEY);
  }, [chosen]);
  function toggle(): void {
    const [usual, other] = system.matches
      ? ["dark", "light"]
      : ["light", "dark"];
    setChosen((chosen ?? usual) === usual ? other : null);
  }
  const label = "Switch between light and dark";
  return (
    <button
      type="button"
      class="quiet"
      aria-label={label}
      title={label}
      onClick={toggle}
    >
      <span class="half-moon" />
    </button>
  );
}
