/** Counts what each team has open at once, such as its event streams. */
export class TeamQuota {
  readonly #most: number;
  readonly #open = new Map<string, number>();

  constructor(most: number) {
    this.#most = most;
  }

  isSpent(team: string): boolean {
    return (this.#open.get(team) ?? 0) >= this.#most;
  }

  /** Gives the function that returns what was taken. */
  take(team: string): () => void {
    this.#add(team, 1);
    return () => this.#add(team, -1);
  }

  #add(team: string, change: number): void {
    this.#open.set(team, (this.#open.get(team) ?? 0) + change);
  }
}
