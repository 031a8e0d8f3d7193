/**
 * The web page. It is a client of the REST API like any other, and takes only types
 * from `lib`. Text reaches the document through Preact, as text.
 */

import { render } from "preact";
import { App } from "./app.tsx";

render(<App />, document.body);
