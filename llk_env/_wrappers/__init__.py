"""The wrappers that `llk_env.wrappers` publishes."""
