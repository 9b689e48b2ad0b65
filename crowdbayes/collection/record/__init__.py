"""What a campaign was told, and the file that keeps it. Nothing here is learned."""
