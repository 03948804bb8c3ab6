from django.contrib import admin
from django.urls import include, path

from csagent.chat import demo_views, views
from csagent.health import healthz

urlpatterns = [
    path("", views.chat, name="chat"),
    path("demo/token", demo_views.token),
    path("demo/reset", demo_views.reset),
    path("healthz", healthz),
    path("api/", include("csagent.api.urls")),
    path("admin/", admin.site.urls),
]
