"""The customer's side: conversations, the agent, its tools and the channels."""
