"""The workbench: a page in the browser, served from the user's own machine, that calls the API."""
