"""The presentation: three screens that the app and the offline file share."""
