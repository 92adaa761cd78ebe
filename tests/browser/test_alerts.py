from playwright.sync_api import expect

from tests.support.stays import loop_over_stays, make_stays


def test_alerts_follow_the_drag_before_release(open_app, tmp_path):
    frame = make_stays(60)
    frame.to_csv(tmp_path / "stays.csv", index=False)
    app = open_app()
    assert "Alerts" not in app.list_titles()
    app.upload(tmp_path / "stays.csv").go_to_page("Alerts")

    with app.hold_slider(0.6):
        app.move_pointer(0.2)
        expected = loop_over_stays(frame, app.threshold)
        expect(app.page.get_by_test_id("alerts-total")).to_have_text(str(sum(expected.alerts)))
        assert app.read_counts() == expected.counts
        assert app.threshold < 0.3
