"""The batched simulator, and the policy interface that it steps."""
