"""The environment variables that turn off the telemetry of libraries that environments use."""

TELEMETRY_OFF = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}
