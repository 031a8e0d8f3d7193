/** The user's token. It is kept for the tab, or on request for the browser. */

const KEY = "cohort-token";

export function storedToken(): string | null {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

export function keepToken(token: string, lasting: boolean): void {
  forgetToken();
  (lasting ? localStorage : sessionStorage).setItem(KEY, token);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}
