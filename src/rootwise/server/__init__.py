"""The REST API, MCP over HTTP and the inspector, in one process. It only translates to `Memory`."""
