"""The portal's pages, under /portal/."""

from django.urls import path

from memoryhub.portal import controls, conversations, entry, memories, profile
from memoryhub.portal.access import closed, public_page

app_name = "portal"
urlpatterns = [
    path("open/<str:token>/", entry.open_page, name="open"),
    path("language/", entry.language, name="language"),
    path("leave/", entry.leave, name="leave"),
    path("notice/", entry.notice, name="notice"),
    path("expired/", entry.expired, name="expired"),
    path("closed/", public_page(closed), {"status": 200}, name="closed"),
    path("", memories.memory_list, name="memories"),
    path("memories/<uuid:memory_id>/", memories.memory_page, name="memory"),
    path("memories/<uuid:memory_id>/forget/", memories.forget, name="forget"),
    path("profile/", profile.profile_page, name="profile"),
    path("conversations/", conversations.conversation_list, name="conversations"),
    path("conversations/<uuid:session_id>/", conversations.conversation_page, name="conversation"),
    path("conversations/<uuid:session_id>/delete/", conversations.delete_conversation, name="delete_conversation"),
    path("data/", controls.controls, name="controls"),
    path("data/download/", controls.download, name="download"),
    path("data/assistants/<uuid:key_id>/disconnect/", controls.disconnect_assistant, name="disconnect"),
    path("data/erase/", controls.erase, name="erase"),
    path("receipt/", controls.receipt, name="receipt"),
    path("receipt.json", controls.receipt, {"as_file": True}, name="receipt_file"),
]
