"""The ExtRes paper's own network, data and search for β. The shipped models use none of them."""
