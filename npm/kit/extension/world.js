// Running at all gives the extension a world in the page. Rows put their secret there.
globalThis.fixtureWorld = true;
