"""Points both CLIs at the scripted server, and switches off their other traffic."""

CODEX_CONFIG = """\
model_provider = "scripted"
model_providers.scripted = {{ name = "Scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY" }}
cli_auth_credentials_store = "file"
check_for_update_on_startup = false
web_search = "disabled"
otel = {{ exporter = "none", metrics_exporter = "none", trace_exporter = "none" }}
analytics.enabled = false
feedback.enabled = false
"""
CODEX_FEATURES_OFF = (
    "api_key_model_discovery",
    "apps",
    "daemon_auto_start",
    "daemon_updates",
    "in_app_updates",
    "plugins",
    "remote_plugin",
    "skill_mcp_dependency_install",
    "tool_suggest",
)
CLAUDE_SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
)


def client_env(url, home):
    """Set both CLIs up in the scratch folder `home`. Add the result to an empty environment."""
    home = home.resolve()
    claude, codex = home / "claude", home / "codex"
    for folder in (claude, codex):
        folder.mkdir(parents=True, exist_ok=True)
    features = "".join(f"features.{name} = false\n" for name in CODEX_FEATURES_OFF)
    (codex / "config.toml").write_text(CODEX_CONFIG.format(url=url) + features)
    return {
        "HOME": str(home),
        "CODEX_HOME": str(codex),
        "CLAUDE_CONFIG_DIR": str(claude),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "SCRIPTED_KEY": "dummy",
        "NO_PROXY": "127.0.0.1",
        "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
        **dict.fromkeys(CLAUDE_SWITCHES, "1"),
    }


def subscription_env(url):
    """Claude Code then acts as on a subscription. Any other traffic meets the scripted server."""
    return {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy", "HTTPS_PROXY": url}
